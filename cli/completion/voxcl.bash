# Written by scripts/generate. Do not edit.
_voxcl() {
    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash makes three words of --flag=value.
    [[ $word == "=" ]] && word=
    [[ $flag == "=" ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
    case "${COMP_WORDS[1]} $flag" in
    'help help') words='convert devices info kernel points preview transformix resample displacement jacobian colour' ;;
    'convert --type') words='same uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'convert --rounding') words='nearest truncate' ;;
    'convert --nifti-form') words='auto sform qform' ;;
    'convert --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'convert --raw-endian') words='little big' ;;
    'convert --compress') words='auto on off' ;;
    'convert --device') words='cpu gpu' ;;
    'devices --use') words='cpu gpu' ;;
    'devices --device') words='cpu gpu' ;;
    'info --nifti-form') words='auto sform qform' ;;
    'info --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'info --raw-endian') words='little big' ;;
    'info --device') words='cpu gpu' ;;
    'kernel --nifti-form') words='auto sform qform' ;;
    'kernel --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'kernel --raw-endian') words='little big' ;;
    'kernel --compress') words='auto on off' ;;
    'kernel --device') words='cpu gpu' ;;
    'points --device') words='cpu gpu' ;;
    'preview --nifti-form') words='auto sform qform' ;;
    'preview --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'preview --raw-endian') words='little big' ;;
    'preview --compress') words='auto on off' ;;
    'preview --device') words='cpu gpu' ;;
    'transformix --jac') words=all ;;
    'transformix --jacmat') words=all ;;
    'transformix --rounding') words='nearest truncate' ;;
    'transformix --nifti-form') words='auto sform qform' ;;
    'transformix --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'transformix --raw-endian') words='little big' ;;
    'transformix --compress') words='auto on off' ;;
    'transformix --device') words='cpu gpu' ;;
    'resample --interp') words='auto nearest linear cubic label' ;;
    'resample --type') words='same uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'resample --rounding') words='nearest truncate' ;;
    'resample --nifti-form') words='auto sform qform' ;;
    'resample --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'resample --raw-endian') words='little big' ;;
    'resample --compress') words='auto on off' ;;
    'resample --device') words='cpu gpu' ;;
    'displacement --nifti-form') words='auto sform qform' ;;
    'displacement --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'displacement --raw-endian') words='little big' ;;
    'displacement --compress') words='auto on off' ;;
    'displacement --device') words='cpu gpu' ;;
    'jacobian --nifti-form') words='auto sform qform' ;;
    'jacobian --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'jacobian --raw-endian') words='little big' ;;
    'jacobian --compress') words='auto on off' ;;
    'jacobian --device') words='cpu gpu' ;;
    'colour --to') words='none grey grey_alpha rgb bgr rgba bgra rgbe bayer_rggb bayer_bggr bayer_grbg bayer_gbrg yuyv uyvy hsv hsl luv xyz lab depth disparity depth_variance' ;;
    'colour --source') words='none grey grey_alpha rgb bgr rgba bgra rgbe bayer_rggb bayer_bggr bayer_grbg bayer_gbrg yuyv uyvy hsv hsl luv xyz lab depth disparity depth_variance' ;;
    'colour --yuv') words='bt601 bt709 jpeg' ;;
    'colour --nifti-form') words='auto sform qform' ;;
    'colour --raw-type') words='uint8 int8 uint16 int16 uint32 int32 uint64 int64 float32 float64' ;;
    'colour --raw-endian') words='little big' ;;
    'colour --compress') words='auto on off' ;;
    'colour --device') words='cpu gpu' ;;
    esac
    if ((COMP_CWORD == 1)); then
        words='convert devices info kernel points preview transformix resample displacement jacobian colour help --help --version'
    elif [[ $word == -* ]]; then
        case ${COMP_WORDS[1]} in
        convert) words='--type --rounding --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        devices) words='--formats --json --use --device --memory --profile --quiet --help' ;;
        info) words='--json --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --device --memory --profile --quiet --help' ;;
        kernel) words='--arg --define --like --type --components --chunk --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        points) words='--transform --inverse --fixed --moving --device --memory --profile --quiet --help' ;;
        preview) words='--window --labels --at --frame --size --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        transformix) words='--tp --out --in --def --jac --jacmat --threads --priority --rounding --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        resample) words='--like --spacing --size --transform --inverse --interp --order --antialias --fill --type --rounding --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        displacement) words='--transform --inverse --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        jacobian) words='--transform --inverse --matrix --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        colour) words='--to --source --yuv --series --nifti-form --raw-size --raw-type --raw-spacing --raw-offset --raw-endian --compress --device --memory --profile --quiet --help' ;;
        esac
    fi
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _voxcl voxcl
