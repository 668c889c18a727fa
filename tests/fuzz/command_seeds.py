"""Seeds for the command's lists and steps."""


def command():
    return [
        b'a.nii\r\n\r\n"b b.nii"',
        b'\xef\xbb\xbfsep=;\nid;Input\n"x;""y""\nz";a.nii\n;\n',
        b"input\twarp\ra.nii\ta.tfm",
        b"input,warp\na.nii , a.tfm\n",
        b'resample --like \'a b.nii\' --transform "c\\"d" e\\ f',
        b"resample --spacing=1,2.5e0,3 --size 8 --inverse=/a --order 3 --antialias --fill nan",
        b"project --scan s.txt --detector 12,8 --pixel 1,2 --precision FAST",
        b"gaussian --sigma 1.,5 --type same",
        b"add --other b.nii --value -inf",
        b"reorient --to RAS",
    ]


TARGETS = (command,)
